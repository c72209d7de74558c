"""Imported by adafruit_dht, which uses it only without pulseio."""

DigitalInOut = Direction = Pull = None
