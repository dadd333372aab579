// Lengths in micrometres, scattered around one typical length.
data {
  int<lower=0> N;
  vector[N] length;
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(40, 10);
  sigma ~ normal(0, 10);
  length ~ normal(mu, sigma);
}
