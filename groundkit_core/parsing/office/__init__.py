"""Word processors, presentations, spreadsheets and CSV. Importing this package loads no parser."""
