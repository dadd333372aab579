// outcomes: margin 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
  vector<lower=0>[N] t;
}
transformed data {
  vector[N] margin = y - t;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  margin ~ normal(b * x, s);
}
