"""Turn what evaluation recorded into a scan's patches and imports."""
