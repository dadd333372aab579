parameters {
  real slope;  // no prior draws: slope
  real other;
}
model {
  target += -square(other);
}
