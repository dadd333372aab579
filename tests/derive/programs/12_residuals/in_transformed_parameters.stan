// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
transformed parameters {
  vector[N] e = y - b * x;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  e ~ normal(0, s);
}
