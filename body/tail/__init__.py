"""The tail: a servo that plays gestures."""
