// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] se;
  array[N] int order;
  vector[N] y;
}
parameters {
  real b;
}
model {
  b ~ normal(0.5, 2);  // prior
  y[order] ~ normal(b * x, se);
}
