"""The API calls that the commands share."""
