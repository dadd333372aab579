// outcomes: y 4
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 2:N) target += log_mix(p, normal_lpdf(y[i] | y[i - 1], s), normal_lpdf(y[i] | -y[i - 1], 1));
}
