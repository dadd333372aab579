// outcomes: y 3
// check: series
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] y;
}
transformed data {
  matrix[N - 2, 2] lags = append_col(y[2:(N - 1)], y[1:(N - 2)]);
}
parameters {
  real a;
  real<lower=0> s;
  vector[J] alpha;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  alpha ~ normal(0, 2);  // prior
  y[3:N] ~ normal_id_glm(lags, a, 0.4 + alpha / 3, s);
}
