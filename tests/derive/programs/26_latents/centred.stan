// outcomes: y 5
data {
  int<lower=0> N;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  vector[N] school;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  school ~ normal(a, s);
  y ~ normal(school, se);
}
