// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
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
  if (K == 2) y ~ normal(a, s);
  else if (K == 3) y ~ logistic(b * x, s);
  else y ~ cauchy(a, s);
}
