"""The analysis of runs, as text, tables and plots. It needs the extra `report`."""
