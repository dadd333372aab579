data {
  int<lower=1> J;
}
parameters {
  real a;
  positive_ordered[J] m;
}
model {
  a ~ normal(0, 1);  // prior
  m ~ normal(a, 1);
}
