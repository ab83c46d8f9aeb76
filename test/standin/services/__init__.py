"""One module for each AWS service. Every module here is imported when a stand-in is made."""
