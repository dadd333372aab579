"""Arrays in, numbers out. Nothing here knows of Stan, trees or Bokeh."""
