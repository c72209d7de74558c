"""The temperature and humidity sensor."""
