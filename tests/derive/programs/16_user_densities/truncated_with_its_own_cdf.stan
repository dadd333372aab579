// outcomes: t 5
functions {
  real decay_lpdf(real y, real rate) {
    return log(rate) - rate * y;
  }
  real decay_lccdf(real y, real rate) {
    return -rate * y;
  }
  real decay_lcdf(real y, real rate) {
    return log1m_exp(-rate * y);
  }
  real decay_rng(real rate) {
    return exponential_rng(rate);
  }
}
data {
  int<lower=0> N;
  vector<lower=0>[N] w;
  vector<lower=0>[N] t;
}
parameters {
  real<lower=0> phi;
}
model {
  phi ~ gamma(3, 2);  // prior
  for (i in 1:N) t[i] ~ decay(phi * w[i]) T[0.3, ];  // no replicates: truncated decay
}
