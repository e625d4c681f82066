"""From users' files, folders and tables to rows of labels."""
