// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  vector[K] beta;
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  y - X * beta ~ student_t(4, 0, s);
}
