//! What runcert does to an agent runner, one story a file.
