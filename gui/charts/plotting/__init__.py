"""Charts as data, and the pyqtgraph view that draws any of them."""
