"""The body as a device in Home Assistant, through an MQTT broker. No picture and no memory goes there."""
