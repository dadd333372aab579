data {
  int<lower=1> K;
}
parameters {
  real a;
  real<lower=0> s;
  ordered[K] m;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  m ~ normal(a, 1 + s);
}
