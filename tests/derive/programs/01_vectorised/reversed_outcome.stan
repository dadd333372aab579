// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real b;
}
model {
  b ~ normal(0.5, 2);  // prior
  reverse(y) ~ normal(b * x, se);
}
