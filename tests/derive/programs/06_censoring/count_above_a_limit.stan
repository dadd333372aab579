// outcomes: y 5, censored 4
// check: units
data {
  int<lower=0> N;
  int<lower=0> M;
  real U;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  y ~ normal(a, s);
  target += M * normal_lccdf(U | a, s);  // no replicates of censored: not in the data
}
