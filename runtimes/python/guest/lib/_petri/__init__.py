"""The part of Petri that runs inside the Python guest. ../../shim calls it."""
