"""What a record's fields and a board's cells mean, in every format alike."""
