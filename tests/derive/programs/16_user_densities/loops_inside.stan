// outcomes: c 5
functions {
  real counts_lpmf(array[] int y, vector eta) {
    real lp = 0;
    for (i in 1:size(y)) lp += poisson_log_lupmf(y[i] | eta[i]);
    return lp;
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  target += counts_lupmf(c | a + x);
}
