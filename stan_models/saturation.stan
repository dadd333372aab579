// The Michaelis-Menten curve: a rate that levels off at v_max, and is half of that at k_m.
data {
  int<lower=0> N;
  vector<lower=0>[N] concentration;
  vector[N] rate;
}
parameters {
  real<lower=0> v_max;
  real<lower=0> k_m;
  real<lower=0> sigma;
}
model {
  v_max ~ lognormal(2, 1);
  k_m ~ lognormal(1, 1);
  sigma ~ normal(0, 2);
  rate ~ normal(v_max * concentration ./ (k_m + concentration), sigma);
}
