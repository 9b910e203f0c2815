"""Structure among the rows that bears on a fair score: subjects, drift in time, clumps and repeated runs."""
