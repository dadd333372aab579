// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  vector[J] unknown;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  y ~ normal(a, s);
  unknown ~ normal(a, s);
}
