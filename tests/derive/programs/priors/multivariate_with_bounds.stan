data {
  int<lower=1> J;
}
parameters {
  vector<lower=0>[J] m;
}
model {
  m ~ multi_normal([0, 1]', [[1, -0.8], [-0.8, 2]]);
}
