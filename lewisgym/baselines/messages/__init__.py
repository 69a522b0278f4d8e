"""Neural learners of messages of several symbols."""
