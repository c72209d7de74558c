"""Imported by adafruit_dht for an annotation."""

Pin = int
