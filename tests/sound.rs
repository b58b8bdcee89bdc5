//! What is heard, measured in the offline mix.
