// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) target += log(p * exp(normal_lpdf(y[i] | a - 2, s)) + (1 - p) * exp(normal_lpdf(y[i] | 2, 1)));  // no replicates: hand
}
