// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  vector[N] e = y;
  e -= a;
  e -= b * x;
  e ~ normal(0, s);  // nothing: observed=
}
