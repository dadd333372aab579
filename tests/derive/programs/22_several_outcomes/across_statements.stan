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
  y[1:2] ~ normal(a, s);
  y[3:N] ~ cauchy(b * x[3:N], s);
}
