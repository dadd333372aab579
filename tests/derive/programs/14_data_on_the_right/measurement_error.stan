// outcomes: x 5, y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
  vector[N] truth;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  truth ~ normal(0, 2);
  x ~ normal(truth, se);
  y ~ normal(b * truth, s);
}
