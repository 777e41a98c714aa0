"""What earlier releases wrote and read. These files are never edited."""
