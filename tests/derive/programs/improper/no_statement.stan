parameters {
  real slope;  // no prior draws: slope
}
model {
}
