// A rate that grows in a straight line with concentration.
data {
  int<lower=0> N;
  vector<lower=0>[N] concentration;
  vector[N] rate;
}
parameters {
  real intercept;
  real slope;
  real<lower=0> sigma;
}
model {
  intercept ~ normal(0, 10);
  slope ~ normal(0, 5);
  sigma ~ normal(0, 2);
  rate ~ normal(intercept + slope * concentration, sigma);
}
