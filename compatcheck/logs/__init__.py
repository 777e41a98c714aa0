"""Reading a log or a ticket, and finding the cause in it."""
