"""OpenCV's random trees."""
