// drawn by: mcmc
data {
  int<lower=1> K;
}
parameters {
  real a;
  real<lower=0, upper=1> p;
  vector[K] m;
  real<lower=0> child;
}
model {
  a ~ normal(0, 1);  // prior
  p ~ beta(2, 3);  // prior
  target += -0.5 * dot_self(m - a);
  sum(m) ~ normal(2, 1);
  child ~ lognormal(m[1], 1 + p);
}
