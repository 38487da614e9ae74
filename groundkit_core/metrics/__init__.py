"""What ingestion did: figures by run and source, alarms, and the story of each document."""
