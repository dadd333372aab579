data {
  int<lower=1> K;
}
parameters {
  real slope;  // no prior draws: slope
}
model {
  if (K == 2) slope ~ normal(0, 1);
}
