"""The XML and text formats of the original rf_train."""
