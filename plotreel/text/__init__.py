"""Reading people's text files, tables and sentences."""
