// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] x;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
  real<lower=0> phi;
  simplex[K] theta;
}
transformed parameters {
  real<lower=0, upper=1> theta1 = theta[1];
  real<lower=0, upper=1> theta2 = theta[2] + theta[3];
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  phi ~ gamma(3, 2);  // prior
  vector[N] mu1 = a - 2 + x;
  vector[N] mu2 = rep_vector(b + 1, N);
  for (n in 1:N) {
    array[2] real ps;
    ps[1] = log(theta1) + normal_lpdf(y[n] | mu1[n], s);
    ps[2] = log(theta2) + normal_lpdf(y[n] | mu2[n], phi);
    target += log_sum_exp(ps);
  }
}
