"""The command: one thin module for each verb, arguments in and exit code out."""
