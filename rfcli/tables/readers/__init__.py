"""One module for each file format. All but `header_format` import PyArrow, and yield tables."""
